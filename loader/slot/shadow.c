/*
 * Whether a shadow agreed. Either version can change at any time, so the first call that finds two
 * new ones together pairs their outputs, without the lock, and leaves that for later calls.
 */
#include "loader/answer/pairing.h"
#include "loader/slot/slot.h"

#include <stdlib.h>

struct qp_shadow_pairing {
	atomic_uint holds;
	uint64_t versions[2];
	bool comparable;
	struct qp_pairing pairing;
};

void qp_shadow_pairing_release(struct qp_shadow_pairing *pairing)
{
	if (!pairing || --pairing->holds)
		return;
	qp_pairing_close(&pairing->pairing);
	free(pairing);
}

static struct qp_shadow_pairing *hold_kept(struct qplug_slot *slot, const struct qplug_reply *reply)
{
	struct qp_shadow_pairing *kept;

	qp_lock(&slot->lock);
	kept = slot->pairing;
	if (kept && kept->versions[0] == reply->answer.version &&
	    kept->versions[1] == reply->shadow.version)
		kept->holds++;
	else
		kept = NULL;
	qp_unlock(&slot->lock);
	return kept;
}

/* NULL for lack of memory. */
static struct qp_shadow_pairing *hold_new(struct qplug_slot *slot, const struct qplug_reply *reply)
{
	struct qp_shadow_pairing *made = malloc(sizeof *made);
	struct qp_shadow_pairing *replaced;

	if (!made)
		return NULL;
	*made = (struct qp_shadow_pairing){
		.holds = 1,
		.versions = { reply->answer.version, reply->shadow.version },
		.pairing = { .models = { reply->answer.model->info, reply->shadow.model->info },
		             .threshold = slot->options.threshold },
	};

	const enum qplug_status status = qp_pairing_open(&made->pairing, NULL);

	made->comparable = !status;
	if (status == QPLUG_ERROR_SYSTEM)
		return made;
	made->holds++;
	qp_lock(&slot->lock);
	replaced = slot->pairing;
	slot->pairing = made;
	qp_unlock(&slot->lock);
	qp_shadow_pairing_release(replaced);
	return made;
}

bool qp_shadow_agrees(struct qplug_slot *slot, const struct qplug_pixels *pixels,
                      const struct qplug_reply *reply)
{
	const struct qplug_pair sample = { .outputs = { reply->answer.outputs,
		                                        reply->shadow.outputs },
		                           .width = pixels ? pixels->width : 0,
		                           .height = pixels ? pixels->height : 0 };
	struct qp_shadow_pairing *held = hold_kept(slot, reply);

	if (!held)
		held = hold_new(slot, reply);

	const bool agreed =
		held && held->comparable && !qp_pairing_compare(&held->pairing, &sample);

	qp_shadow_pairing_release(held);
	return agreed;
}
