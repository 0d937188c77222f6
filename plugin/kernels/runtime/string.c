/* Compilers call these even in freestanding code, and a plugin links no C library. */
#include <stddef.h>
#include <stdint.h>

#include "plugin/kernels/runtime/step.h"

QP_HIDDEN void *memcpy(void *restrict to, const void *restrict from, size_t bytes);
QP_HIDDEN void *memset(void *to, int value, size_t bytes);

/* The widest unit that is moved without a call back to memcpy. */
#ifdef __riscv
typedef uint64_t chunk __attribute__((aligned(1), may_alias));
#else
typedef uint64_t chunk __attribute__((vector_size(16), aligned(1), may_alias));
#endif

/* Keeps the compiler from replacing a loop with a call to the function that it is in. */
#define KEEP_LOOP() __asm__ volatile("" : : : "memory")

#ifdef __x86_64__
/* From here on, the string instructions repay the time that they take to start. */
#define LONG_RUN_BYTES 512
#endif

void *memcpy(void *restrict to, const void *restrict from, size_t bytes)
{
	uint8_t *out = to;
	const uint8_t *in = from;

#ifdef LONG_RUN_BYTES
	if (bytes >= LONG_RUN_BYTES) {
		__asm__ volatile("rep movsb" : "+D"(out), "+S"(in), "+c"(bytes) : : "memory");
		return to;
	}
#endif
	if (bytes < sizeof(chunk)) {
		for (size_t i = 0; i < bytes; i++) {
			out[i] = in[i];
			KEEP_LOOP();
		}
		return to;
	}

	size_t last = bytes - sizeof(chunk);

	for (size_t i = 0; i < last; i += sizeof(chunk)) {
		*(chunk *)(out + i) = *(const chunk *)(in + i);
		KEEP_LOOP();
	}
	*(chunk *)(out + last) = *(const chunk *)(in + last);
	return to;
}

void *memset(void *to, int value, size_t bytes)
{
	uint8_t *out = to;

#ifdef LONG_RUN_BYTES
	if (bytes >= LONG_RUN_BYTES) {
		__asm__ volatile("rep stosb" : "+D"(out), "+c"(bytes) : "a"(value) : "memory");
		return to;
	}
#endif
	if (bytes < sizeof(chunk)) {
		for (size_t i = 0; i < bytes; i++) {
			out[i] = (uint8_t)value;
			KEEP_LOOP();
		}
		return to;
	}

	chunk pattern = (chunk){ 0 } + (uint8_t)value * UINT64_C(0x0101010101010101);
	size_t last = bytes - sizeof(chunk);

	for (size_t i = 0; i < last; i += sizeof(chunk)) {
		*(chunk *)(out + i) = pattern;
		KEEP_LOOP();
	}
	*(chunk *)(out + last) = pattern;
	return to;
}
