/*
 * libqplug-data: from people's files to answers and reports. Link with `pkg-config qplug-data`.
 *
 *   media       one picture or array, decoded from a path or from memory
 *   source      samples from files, folders and streams, as each model's tensors
 *   comparison  two models on the same samples: true classes, a tally and a report
 *   diff        a model's tensors against its quantized twin's, or against a board's
 *   host        answers a source from plugins that may change meanwhile
 *
 * The rules at the top of qplug.h hold here too, except that calls on one handle must not overlap.
 */
#ifndef QPLUG_DATA_H
#define QPLUG_DATA_H

#include <qplug/comparison.h>
#include <qplug/diff.h>
#include <qplug/host.h>
#include <qplug/media.h>
#include <qplug/source.h>

#endif
