/*
 * libqplug: inspect, load, run and swap plugins.
 *
 *   file     a sealed copy of a shared object
 *   library  any IREE executable library, loaded: exports and dispatches
 *   model    a library that `qplug pack` made: tensors in, tensors out
 *   stream   one run of samples through a model, with any state that it carries
 *   slot     a place where models replace each other while calls go on
 *
 * Unless a comment says otherwise: any function may be called from any thread, but nothing may use
 * a handle while it closes; closing NULL is harmless; getters lend what they return until the
 * handle closes; arguments need only last for the call; and zeroed or NULL options are the
 * defaults. The library never prints, exits or handles signals.
 *
 * Structs grow without moving. One that a caller allocates, or that comes in an array, ends in
 * `reserved` words for later members: leave them zero. One that is only lent grows at its end.
 */
#ifndef QPLUG_QPLUG_H
#define QPLUG_QPLUG_H

#include <qplug/answer.h>
#include <qplug/describe.h>
#include <qplug/file.h>
#include <qplug/library.h>
#include <qplug/model.h>
#include <qplug/picture.h>
#include <qplug/slot.h>
#include <qplug/stream.h>
#include <qplug/tally.h>

#endif
