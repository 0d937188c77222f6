/* Labelled boxes on a picture, in the system's sans-serif font. */
#include "loader/media/late_library.h"

#ifdef QP_WITH_PICTURES
#include <fontconfig/fontconfig.h>
#include <freetype/freetype.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* clang-format off */
#define FUNCTIONS(X) \
	X(FcNameParse) \
	X(FcConfigSubstitute) \
	X(FcDefaultSubstitute) \
	X(FcFontMatch) \
	X(FcPatternGetString) \
	X(FcPatternDestroy) \
	X(FcUtf8ToUcs4) \
	X(FT_Init_FreeType) \
	X(FT_New_Face) \
	X(FT_Set_Pixel_Sizes) \
	X(FT_Load_Char) \
	X(FT_Done_FreeType)
/* clang-format on */

struct area {
	long left, top, right, bottom;
};

struct canvas {
	struct {
		FUNCTIONS(QP_POINTER_TO)
	} call;
	FT_Library library;
	FT_Face face;
	uint8_t *rgb;
	long width, height, letter; /* the last is the font's size */
	struct area labels[QPLUG_MAX_BOXES];
	size_t label_count;
};

/* Fontconfig brings FreeType with it. */
static bool open_font(struct canvas *canvas, struct qplug_error *problem)
{
	static const char *const names[] = { FUNCTIONS(QP_NAME_OF) NULL };
	FcResult result;
	FcChar8 *path;

	if (!qp_load_library("libfontconfig.so.1", names, &canvas->call, "draw no boxes", problem))
		return false;

	FcPattern *wish = canvas->call.FcNameParse((const FcChar8 *)"sans-serif:scalable=true"),
		  *font = NULL;

	if (wish && canvas->call.FcConfigSubstitute(NULL, wish, FcMatchPattern)) {
		canvas->call.FcDefaultSubstitute(wish);
		font = canvas->call.FcFontMatch(NULL, wish, &result);
	}

	const bool opened =
		font && canvas->call.FcPatternGetString(font, FC_FILE, 0, &path) == FcResultMatch &&
		!canvas->call.FT_Init_FreeType(&canvas->library) &&
		!canvas->call.FT_New_Face(canvas->library, (const char *)path, 0, &canvas->face) &&
		!canvas->call.FT_Set_Pixel_Sizes(canvas->face, 0, (FT_UInt)canvas->letter);

	if (font)
		canvas->call.FcPatternDestroy(font);
	if (wish)
		canvas->call.FcPatternDestroy(wish);
	if (!opened)
		qp_refuse(problem, "labels need a font; install one, such as fonts-dejavu-core");
	return opened;
}

static uint8_t *pixel_at(const struct canvas *canvas, long x, long y)
{
	return x >= 0 && y >= 0 && x < canvas->width && y < canvas->height
	               ? canvas->rgb + 3 * (y * canvas->width + x)
	               : NULL;
}

static void fill(const struct canvas *canvas, struct area area, const uint8_t colour[3])
{
	for (long y = MAX(area.top, 0); y < MIN(area.bottom, canvas->height); y++)
		for (long x = MAX(area.left, 0); x < MIN(area.right, canvas->width); x++)
			memcpy(pixel_at(canvas, x, y), colour, 3);
}

static void stamp(const struct canvas *canvas, const FT_Bitmap *glyph, long left, long top)
{
	for (long y = 0; glyph->pixel_mode == FT_PIXEL_MODE_GRAY && y < glyph->rows; y++) {
		for (long x = 0; x < glyph->width; x++) {
			uint8_t *pixel = pixel_at(canvas, left + x, top + y);

			for (int c = 0; pixel && c < 3; c++)
				pixel[c] = (uint8_t)(pixel[c] *
				                     (255 - glyph->buffer[y * glyph->pitch + x]) /
				                     255);
		}
	}
}

/* In black. Gives where the text ends, so writing above the picture measures it. */
static long write_text(const struct canvas *canvas, const char *text, long x, long baseline)
{
	const FT_GlyphSlotRec *glyph = canvas->face->glyph;
	FcChar32 letter;

	for (int bytes; (bytes = canvas->call.FcUtf8ToUcs4((const FcChar8 *)text, &letter,
	                                                   (int)strlen(text))) > 0;
	     text += bytes) {
		if (canvas->call.FT_Load_Char(canvas->face, letter, FT_LOAD_RENDER))
			continue;
		stamp(canvas, &glyph->bitmap, x + glyph->bitmap_left, baseline - glyph->bitmap_top);
		x += glyph->advance.x / 64;
	}
	return x;
}

static long whole_pixel(double place)
{
	return lround(fmin(fmax(place, 0), INT32_MAX));
}

static const uint8_t *colour_of(const struct qplug_score *found)
{
	static const uint8_t colours[][3] = { { 90, 230, 110 },  { 255, 210, 60 },
		                              { 110, 200, 255 }, { 255, 130, 130 },
		                              { 215, 160, 255 }, { 255, 165, 70 },
		                              { 90, 235, 220 } };

	return colours[found->index % (sizeof colours / sizeof *colours)];
}

static struct area area_of(struct qplug_box box)
{
	return (struct area){ whole_pixel(box.x), whole_pixel(box.y),
		              whole_pixel(box.x + box.width), whole_pixel(box.y + box.height) };
}

static void draw_outline(const struct canvas *canvas, struct area a, const uint8_t colour[3])
{
	const long line = canvas->letter / 6;

	fill(canvas, (struct area){ a.left, a.top, a.right, a.top + line }, colour);
	fill(canvas, (struct area){ a.left, a.bottom - line, a.right, a.bottom }, colour);
	fill(canvas, (struct area){ a.left, a.top, a.left + line, a.bottom }, colour);
	fill(canvas, (struct area){ a.right - line, a.top, a.right, a.bottom }, colour);
}

static bool hides_label(const struct canvas *canvas, struct area a)
{
	for (const struct area *b = canvas->labels; b < canvas->labels + canvas->label_count; b++)
		if (a.left < b->right && b->left < a.right && a.top < b->bottom &&
		    b->top < a.bottom)
			return true;
	return false;
}

/* Above the box, or else down its left edge, at the first free place. False if there is none. */
static bool place_label(const struct canvas *canvas, struct area box, long wide, struct area *label)
{
	const long tall = canvas->letter * 4 / 3;
	const long left = MAX(MIN(box.left, canvas->width - wide), 0);

	for (long top = box.top >= tall ? box.top - tall : box.top;
	     top <= MIN(box.bottom, canvas->height); top += tall) {
		*label = (struct area){ left, top, left + wide, top + tall };
		if (!hides_label(canvas, *label))
			return true;
	}
	return false;
}

static void draw_label(struct canvas *canvas, const struct qplug_score *found, struct area box)
{
	const long margin = canvas->letter / 6;
	struct area label;
	char text[128];

	if (found->label)
		snprintf(text, sizeof text, "%.100s %.2f", found->label, found->score);
	else
		snprintf(text, sizeof text, "class %zu %.2f", found->index, found->score);
	if (!place_label(canvas, box, write_text(canvas, text, 2 * margin, -3 * canvas->letter),
	                 &label))
		return;
	canvas->labels[canvas->label_count++] = label;
	fill(canvas, label, colour_of(found));
	write_text(canvas, text, label.left + margin, label.top + canvas->letter);
}

/* The best box is drawn on top, and has the first choice of a place for its label. */
static void draw_boxes(struct canvas *canvas, const struct qplug_findings *findings)
{
	for (size_t i = findings->count; i-- > 0;)
		draw_outline(canvas, area_of(findings->boxes[i]), colour_of(&findings->scores[i]));
	for (size_t i = 0; i < MIN(findings->count, QPLUG_MAX_BOXES); i++)
		draw_label(canvas, &findings->scores[i], area_of(findings->boxes[i]));
}

enum qplug_status qplug_pixels_draw(const struct qplug_pixels *pixels,
                                    const struct qplug_findings *findings,
                                    struct qplug_pixels *drawn, struct qplug_error *error)
{
	const size_t stride =
		pixels->stride ? pixels->stride : (size_t)pixels->width * pixels->channels;
	struct canvas canvas = {
		.rgb = reallocarray(NULL, pixels->height, 3 * (size_t)pixels->width),
		.width = pixels->width,
		.height = pixels->height,
		.letter = MAX(12, MIN(((long)pixels->width + pixels->height) / 80, 1000))
	};
	struct qplug_error problem;

	*drawn = (struct qplug_pixels){ 0 };
	if (!canvas.rgb)
		return QP_NO_MEMORY(error, NULL);

	const bool ready = open_font(&canvas, &problem);

	for (long y = 0; ready && y < canvas.height; y++)
		for (long i = 0; i < 3 * canvas.width; i++)
			canvas.rgb[3 * y * canvas.width + i] =
				pixels->data[y * stride + (pixels->channels == 3 ? i : i / 3)];
	if (ready && findings->boxes)
		draw_boxes(&canvas, findings);
	if (canvas.library)
		canvas.call.FT_Done_FreeType(canvas.library);
	*drawn = (struct qplug_pixels){ canvas.rgb, pixels->width, pixels->height, .channels = 3 };
	if (ready)
		return QPLUG_OK;
	qplug_pixels_free(drawn);
	return qp_pass_on(&problem, NULL, error);
}
#else
enum qplug_status qplug_pixels_draw(const struct qplug_pixels *pixels,
                                    const struct qplug_findings *findings,
                                    struct qplug_pixels *drawn, struct qplug_error *error)
{
	(void)pixels;
	(void)findings;
	*drawn = (struct qplug_pixels){ 0 };
	return QP_FAIL(error, QPLUG_ERROR_UNSUPPORTED, NULL,
	               "this qplug was built with --disable-pictures");
}
#endif
