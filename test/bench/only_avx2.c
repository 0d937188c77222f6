/*
 * Preloaded, this shows a process an x86-64 CPU with nothing wider or newer than AVX2. Linux can
 * make the CPUID instruction fault, and the handler then answers in its place.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __x86_64__

#include <asm/prctl.h>
#include <cpuid.h>
#include <sys/syscall.h>
#include <ucontext.h>

#define EXTENDED_FEATURES 7

static long allow_cpuid(int allowed)
{
	return syscall(SYS_arch_prctl, ARCH_SET_CPUID, allowed);
}

static void answer(int number, siginfo_t *info, void *context)
{
	static const unsigned char instruction[] = { 0x0f, 0xa2 };
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	const unsigned leaf = (unsigned)registers[REG_RAX], subleaf = (unsigned)registers[REG_RCX];
	const void *address;
	unsigned a, b, c, d;

	memcpy(&address, &registers[REG_RIP], sizeof(address));
	if (info->si_code != SI_KERNEL || memcmp(address, instruction, sizeof(instruction)) != 0) {
		signal(number, SIG_DFL);
		return;
	}
	allow_cpuid(1);
	__cpuid_count(leaf, subleaf, a, b, c, d);
	allow_cpuid(0);
	if (leaf == EXTENDED_FEATURES) {
		b &= subleaf ? 0 : bit_FSGSBASE | bit_BMI | bit_AVX2 | bit_BMI2 | bit_ADX | bit_SHA;
		a = c = d = 0;
	}
	registers[REG_RAX] = a;
	registers[REG_RBX] = b;
	registers[REG_RCX] = c;
	registers[REG_RDX] = d;
	registers[REG_RIP] += sizeof(instruction);
}

__attribute__((constructor)) static void hold(void)
{
	const struct sigaction action = { .sa_sigaction = answer, .sa_flags = SA_SIGINFO };

	unsetenv("LD_PRELOAD");
	if (sigaction(SIGSEGV, &action, NULL) || allow_cpuid(0)) {
		perror("cannot hold the peer to AVX2, since CPUID does not fault here");
		_exit(EXIT_FAILURE);
	}
}

#endif
