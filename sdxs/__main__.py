import sys


def main() -> None:
    """The hook must be quick and must exit with 0, so it goes round the command line's parser."""
    if sys.argv[1:2] == ["hook"] and {"install", "uninstall", "--help"}.isdisjoint(sys.argv):
        if sys.stdin and sys.stdin.isatty():
            sys.argv[2:] = ["--help"]
        else:
            from sdxs.hook.run import run

            run(sys.argv[2:])
    from sdxs import cli

    cli.main()


if __name__ == "__main__":
    main()
