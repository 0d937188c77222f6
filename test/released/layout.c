/*
 * Programs built against libqplug.so.1 and libqplug-data.so.0 rely on these sizes. A new member
 * takes the place of `reserved` words; any other change raises the soname, in loader/local.am or
 * data.am.
 */
#include <criterion/criterion.h>

#include <qplug/data.h>

#define EXPECT_SIZE(type, bytes) cr_expect_eq(sizeof(struct type), bytes, #type " changed size")

Test(released, structs_keep_their_sizes)
{
	EXPECT_SIZE(qplug_answer, 56);
	EXPECT_SIZE(qplug_array, 576);
	EXPECT_SIZE(qplug_board_options, 64);
	EXPECT_SIZE(qplug_buffer, 16);
	EXPECT_SIZE(qplug_comparison_options, 80);
	EXPECT_SIZE(qplug_decode_options, 72);
	EXPECT_SIZE(qplug_diff_options, 64);
	EXPECT_SIZE(qplug_dispatch, 56);
	EXPECT_SIZE(qplug_error, 1024);
	EXPECT_SIZE(qplug_estimate, 24);
	EXPECT_SIZE(qplug_export, 56);
	EXPECT_SIZE(qplug_findings, 120);
	EXPECT_SIZE(qplug_host_options, 496);
	EXPECT_SIZE(qplug_import, 24);
	EXPECT_SIZE(qplug_import_name, 16);
	EXPECT_SIZE(qplug_io, 32);
	EXPECT_SIZE(qplug_model_tensor, 192);
	EXPECT_SIZE(qplug_options, 128);
	EXPECT_SIZE(qplug_outcome, 64);
	EXPECT_SIZE(qplug_pair, 80);
	EXPECT_SIZE(qplug_pixels, 32);
	EXPECT_SIZE(qplug_reply, 168);
	EXPECT_SIZE(qplug_request, 72);
	EXPECT_SIZE(qplug_sample, 64);
	EXPECT_SIZE(qplug_score, 24);
	EXPECT_SIZE(qplug_share, 16);
	EXPECT_SIZE(qplug_slot_options, 168);
	EXPECT_SIZE(qplug_source_options, 184);
	EXPECT_SIZE(qplug_stage, 80);
	EXPECT_SIZE(qplug_stage_tensor, 176);
	EXPECT_SIZE(qplug_step, 96);
	EXPECT_SIZE(qplug_tally_class, 168);
	EXPECT_SIZE(qplug_tally_options, 80);
	EXPECT_SIZE(qplug_tally_output, 184);
	EXPECT_SIZE(qplug_tally_summary, 640);
	EXPECT_SIZE(qplug_tensor, 136);
	EXPECT_SIZE(qplug_threshold, 16);
	EXPECT_SIZE(qplug_version_stats, 1224);
}
