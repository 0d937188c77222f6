/*
 * Each layer gets keys, which hash its operator and shape with what comes before it, what comes
 * after it, or its name. Two layers pair only if they alone have some key. A pair then stands for
 * itself in its neighbours' keys, so pairing spreads around the places where the graphs differ.
 */
#include "loader/diff/pairing.h"

#include "loader/base/hash.h"

#define CONVERSIONS " QUANTIZE DEQUANTIZE "
#define CLAMPS " RELU RELU6 RELU_N1_TO_1 RELU_0_TO_1 "
#define COMMUTATIVE " ADD ADD_N MUL MAXIMUM MINIMUM SQUARED_DIFFERENCE "

enum {
	MAX_ROUNDS = 256
};

/* The surest first. Names come late, since Keras numbers them anew each time a model is built. */
enum key {
	WHOLE_GRAPH,
	BEFORE_AND_NAME,
	BEFORE_AND_READERS,
	AFTER,
	NAME,
	/* Only for a plugin that does not say what its operators read. */
	OPERATOR_AND_SHAPE,
	KEY_COUNT
};

struct hashes {
	uint64_t own, name;
	uint64_t before, after, readers;
};

struct keyed {
	uint64_t key;
	size_t layer;
	int side;
};

struct pairing {
	struct qp_diff_layers *sides;
	struct hashes *hashes[2];
	struct keyed *keyed;
	bool has_edges;
};

bool qp_kind_is_among(const char *kind, const char *names)
{
	const size_t length = strlen(kind);

	for (const char *space = names; space && space[1]; space = strchr(space + 1, ' '))
		if (strncmp(space + 1, kind, length) == 0 && space[1 + length] == ' ')
			return true;
	return false;
}

/* `alone` says for each node whether all of its layer's values pass through it and nothing else. */
static void place_node(struct qp_diff_layers *side, size_t n, const size_t *readers, bool *alone)
{
	const struct qp_node *nodes = side->nodes.list, *node = &nodes[n];
	const bool is_input = n < side->nodes.info->input_count;
	const bool converts =
		!is_input && (node->holder != n || qp_kind_is_among(node->kind, CONVERSIONS));
	const bool clamps = !is_input && qp_kind_is_among(node->kind, CLAMPS);
	const size_t source = node->read_count ? node->reads[0] : QP_NO_NODE;
	const size_t joined = source == QP_NO_NODE ? QP_NO_NODE : side->of_node[source];

	alone[n] = joined != QP_NO_NODE && alone[source] && readers[source] == 1;
	side->of_node[n] = joined;
	if (!converts && !(clamps && alone[n])) {
		alone[n] = true;
		side->of_node[n] = side->count;
		side->list[side->count++] = (struct qp_diff_layer){ n, n, QP_NO_NODE };
	} else if (alone[n]) {
		struct qp_diff_layer *layer = &side->list[joined];
		const bool quantizes = qplug_type_is_float(nodes[layer->result].tensor.type) &&
		                       !qplug_type_is_float(node->tensor.type);

		if ((clamps || quantizes) &&
		    node->tensor.elements == nodes[layer->result].tensor.elements)
			layer->result = n;
	}
}

static bool find_layers(struct qp_diff_layers *side, struct qp_arena *memory)
{
	const struct qp_nodes *nodes = &side->nodes;
	size_t *readers = qp_arena_array(memory, nodes->count, sizeof *readers);
	bool *alone = qp_arena_array(memory, nodes->count, sizeof *alone);

	side->list = qp_arena_array(memory, nodes->count, sizeof *side->list);
	side->of_node = qp_arena_array(memory, nodes->count, sizeof *side->of_node);
	if (!readers || !alone || !side->list || !side->of_node)
		return false;
	for (size_t n = 0; n < nodes->count; n++)
		for (size_t i = 0; i < nodes->list[n].read_count; i++)
			readers[nodes->list[n].reads[i]]++;
	for (size_t n = 0; n < nodes->count; n++)
		place_node(side, n, readers, alone);
	return true;
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = (hash * 0x9e3779b97f4a7c15 + value + 1) * 0xbf58476d1ce4e5b9;
	return hash ^ hash >> 31;
}

/* 0 for no text. */
static uint64_t hash_text(const char *text)
{
	return *text ? qp_hash(text, strlen(text)) : 0;
}

static struct hashes hash_alone(const struct qp_diff_layers *side, size_t l, bool has_edges)
{
	const struct qp_node *nodes = side->nodes.list, *head = &nodes[side->list[l].head];
	const struct qplug_tensor *tensor = &head->tensor;
	uint64_t own = mix(hash_text(head->kind), has_edges ? head->read_count : 0);

	/* Which of the operator's results it is. */
	for (const struct qp_node *node = head;
	     node > nodes && node[-1].operator_index == head->operator_index; node--)
		own = mix(own, 0);
	for (uint32_t axis = 0; axis < tensor->rank; axis++)
		if (tensor->shape[axis] != 1)
			own = mix(own, tensor->shape[axis]);
	return (struct hashes){ .own = mix(own, qp_holds_reals(tensor)),
		                .name = hash_text(nodes[side->list[l].result].tensor.name) };
}

/* A paired layer counts as that pair, whatever lies beyond it. */
static uint64_t seen_as(const struct pairing *pairing, int side, size_t l, uint64_t unpaired)
{
	const size_t partner = pairing->sides[side].list[l].partner;

	return partner == QP_NO_NODE ? mix(pairing->hashes[side][l].own, unpaired)
	                             : mix(1, side ? partner : l);
}

static void hash_graph(struct pairing *pairing, int side)
{
	const struct qp_diff_layers *layers = &pairing->sides[side];
	struct hashes *hashes = pairing->hashes[side];

	for (size_t l = 0; l < layers->count; l++)
		hashes[l].before = hashes[l].after = hashes[l].readers = 0;
	for (int backward = 0; backward < 2; backward++) {
		for (size_t turn = 0; turn < layers->count; turn++) {
			const size_t l = backward ? layers->count - 1 - turn : turn;
			const struct qp_node *head = &layers->nodes.list[layers->list[l].head];
			const bool ordered =
				head->read_count > 1 && !qp_kind_is_among(head->kind, COMMUTATIVE);

			for (size_t i = 0; i < head->read_count; i++) {
				const size_t read = layers->of_node[head->reads[i]],
					     place = ordered ? i : 0;

				if (read == QP_NO_NODE)
					continue;
				if (!backward) {
					hashes[l].before += mix(
						seen_as(pairing, side, read, hashes[read].before),
						place);
					continue;
				}
				hashes[read].after +=
					mix(seen_as(pairing, side, l, hashes[l].after), place);
				hashes[read].readers += mix(hashes[l].own, place);
			}
		}
	}
}

/* 0 if the layer has no such key. */
static uint64_t key_of(const struct pairing *pairing, const struct hashes *hashes, enum key key)
{
	const uint64_t before = mix(hashes->own, hashes->before);

	if (key != NAME && pairing->has_edges == (key == OPERATOR_AND_SHAPE))
		return 0;
	switch (key) {
	case WHOLE_GRAPH:
		return mix(before, hashes->after);
	case BEFORE_AND_NAME:
		return hashes->name ? mix(before, hashes->name) : 0;
	case BEFORE_AND_READERS:
		return mix(before, hashes->readers);
	case AFTER:
		return mix(hashes->own, hashes->after);
	case NAME:
		return hashes->name ? mix(hashes->own, hashes->name) : 0;
	default:
		return hashes->own;
	}
}

static int by_key(const void *left, const void *right)
{
	const struct keyed *a = left, *b = right;

	return a->key == b->key ? a->side - b->side : (a->key > b->key) - (a->key < b->key);
}

static size_t elements_of(const struct qp_diff_layers *side, size_t l)
{
	return side->nodes.list[side->list[l].result].tensor.elements;
}

static bool join(struct qp_diff_layers *sides, size_t a, size_t b)
{
	if (elements_of(&sides[0], a) != elements_of(&sides[1], b))
		return false;
	sides[0].list[a].partner = b;
	sides[1].list[b].partner = a;
	return true;
}

/* Returns whether it found any pair. */
static bool pair_by(struct pairing *pairing, enum key key)
{
	struct keyed *keyed = pairing->keyed;
	size_t count = 0;
	bool found = false;

	for (int side = 0; side < 2; side++) {
		for (size_t l = 0; l < pairing->sides[side].count; l++) {
			keyed[count] =
				(struct keyed){ key_of(pairing, &pairing->hashes[side][l], key), l,
				                side };
			count += keyed[count].key &&
			         pairing->sides[side].list[l].partner == QP_NO_NODE;
		}
	}
	qsort(keyed, count, sizeof *keyed, by_key);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && keyed[end].key == keyed[first].key)
			end++;
		if (end - first == 2 && keyed[first].side != keyed[first + 1].side)
			found |= join(pairing->sides, keyed[first].layer, keyed[first + 1].layer);
	}
	return found;
}

bool qp_pair_layers(struct qp_diff_layers sides[2], struct qp_arena *memory)
{
	struct pairing pairing = { sides, .has_edges = sides[0].nodes.has_edges &&
		                                       sides[1].nodes.has_edges };
	bool found = true;

	for (int side = 0; side < 2; side++) {
		pairing.hashes[side] =
			qp_arena_array(memory, sides[side].nodes.count, sizeof(struct hashes));
		if (!pairing.hashes[side] || !find_layers(&sides[side], memory))
			return false;
		for (size_t l = 0; l < sides[side].count; l++)
			pairing.hashes[side][l] = hash_alone(&sides[side], l, pairing.has_edges);
	}
	pairing.keyed =
		qp_arena_array(memory, sides[0].count + sides[1].count, sizeof(struct keyed));
	if (!pairing.keyed)
		return false;
	for (size_t i = 0; i < sides[0].nodes.info->input_count; i++)
		join(sides, i, i);
	for (int round = 0; found && round < MAX_ROUNDS; round++) {
		hash_graph(&pairing, 0);
		hash_graph(&pairing, 1);
		found = false;
		for (enum key key = 0; !found && key < KEY_COUNT; key++)
			found = pair_by(&pairing, key);
	}
	return true;
}
