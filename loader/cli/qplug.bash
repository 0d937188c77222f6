# Bash completion for qplug. Commands and options come from the program's own --help.

_qplug() {
	local program=${1/#\~/$HOME} current=$2 previous=$3 command=${COMP_WORDS[1]} words

	# Bash splits --isa=av into three words.
	[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	((COMP_CWORD > 1)) || command=

	if [[ $previous == --isa ]]; then
		words='portable avx2 avxvnni avx512vnni neon neondot rvv cascadelake'
	elif [[ $previous == --resize ]]; then
		words='crop squash pad'
	elif [[ $previous == --inputs-of ]]; then
		words='A B'
	elif [[ $previous == --arithmetic ]]; then
		words='tflm-2026-09 tflm-2026-10'
	elif [[ $previous == --abi ]]; then
		words='2 6'
	elif [[ $previous == --output && $command != run ]]; then
		words='classes tags boxes values'
	elif [[ $current == -* ]]; then
		words=$("$program" ${command:+"$command"} --help 2>/dev/null |
			sed -nE 's/^  (-., |    )(--[a-z-]+).*/\2/p' | sort -u)
	elif [[ -z $command ]]; then
		words=$("$program" --help 2>/dev/null | sed -nE 's/^  ([a-z]+)  .*/\1/p')
	else
		return 0 # file names
	fi
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _qplug qplug
