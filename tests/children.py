"""Running part of a test in a forked child, which may be limited or killed."""

import multiprocessing
import sys
import warnings

import pytest

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


class Died(Exception):
    """The child ended without an answer; the argument is its exit code."""


def in_forked_child(function):
    """Return what the function returns there, or raise what it raises."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def run():
        try:
            sender.send((function(), None))
        except Exception as error:
            sender.send((None, error))

    child = context.Process(target=run)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child.start()  # Python 3.12 warns of any fork in a process with threads
    sender.close()
    try:
        assert receiver.poll(300), "the child hangs"
        result, error = receiver.recv()
    except EOFError:
        child.join()
        raise Died(child.exitcode) from None
    finally:
        child.kill()
        child.join()
    if error:
        raise error
    return result
