/* A model's front end for sound, and its wake word. */
#ifndef QP_MANIFEST_SOUND_H
#define QP_MANIFEST_SOUND_H

#include "plugin/pack/manifest/source.h"

/*
 * Sets the manifest's `sound` from "micro-speech" or the path of a microWakeWord JSON file. Fails
 * if the model does not fit.
 */
bool qp_sound_describe(struct qplug_model_info *info, const char *setting,
                       const struct qp_manifest_source *source);

#endif
