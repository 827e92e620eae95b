"""llama.cpp's server from the xllamacpp wheel, which needs no compiler, by llama-server's flags."""

import argparse
import signal

import xllamacpp


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    for flag in ("-m", "--slot-save-path"):
        parser.add_argument(flag)
    for flag in ("--port", "-np", "-c", "-t", "--cache-ram"):
        parser.add_argument(flag, type=int)
    parser.add_argument("--offline", action="store_true")
    args, settings = parser.parse_args(), xllamacpp.CommonParams()
    settings.model.path, settings.slot_save_path = args.m, f"{args.slot_save_path}/"
    settings.port, settings.n_parallel, settings.n_ctx = args.port, args.np, args.c
    settings.cpuparams.n_threads = settings.cpuparams_batch.n_threads = args.t
    settings.cache_ram_mib, settings.offline = args.cache_ram, args.offline
    server = xllamacpp.Server(settings)
    print(server.listening_address, flush=True)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.pause()


if __name__ == "__main__":
    main()
