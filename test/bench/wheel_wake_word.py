"""What people run in place of `qplug run`: pymicro-wakeword, with a line for each event."""

import argparse
import wave

from pymicro_wakeword import MicroWakeWord, MicroWakeWordFeatures

FRAMES_AT_ONCE = 1024
PAUSE_FEATURES = 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("settings", help="a microWakeWord JSON file")
    parser.add_argument("sound", help="a WAV file: mono, 16 kHz, 16 bits")
    args = parser.parse_args()
    model, front_end, pause = MicroWakeWord.from_config(args.settings), MicroWakeWordFeatures(), 0
    with wave.open(args.sound) as sound:
        while pcm := sound.readframes(FRAMES_AT_ONCE):
            for features in front_end.process_streaming(pcm):
                pause -= 1
                if model.process_streaming(features) and pause <= 0:
                    print(sound.tell() / sound.getframerate())
                    pause = PAUSE_FEATURES


if __name__ == "__main__":
    main()
