"""The `factstore` command."""

import gc


def run() -> None:
    gc.disable()  # collecting while modules load, and again at exit, would take a fifth of a hook's time
    from factstore.cli import main

    gc.freeze()
    gc.enable()
    main(prog_name="factstore")


if __name__ == "__main__":
    run()
