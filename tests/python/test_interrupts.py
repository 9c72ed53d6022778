import os
import signal
import threading
import time

import numpy as np
import pytest

import tilewright as tw


def interrupted_gemm(side, **options):
    """Gives what was written of the product. The thread can run only if the GIL is released."""
    a, out = np.ones((side, 4096), np.float32), np.zeros((side, side), np.float32)

    def interrupt_once_begun():
        while out[0, 0] == 0:
            time.sleep(0.001)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt_once_begun, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        tw.gemm(a, a.T, out, **options)
    assert tw.gemm(a[:2], a[:2].T, **options)[1, 1] == 4096
    return out


def test_ctrl_c_stops_a_gemm_while_another_thread_runs():
    assert interrupted_gemm(12288, device="cpu")[-1, -1] == 0


@pytest.mark.gpu
class TestGpuInterrupts:
    def test_ctrl_c_stops_streaming(self):
        assert not interrupted_gemm(16384, memory_limit="2MiB")[::512, ::512].all()


def test_ctrl_c_in_a_callable_blames_no_configuration(monkeypatch):
    y = np.zeros(4)

    def run(a):
        y[:] = 1
        if a == 3 and os.environ["INTERRUPT"] == "yes":
            os.kill(os.getpid(), signal.SIGINT)

    monkeypatch.setenv("INTERRUPT", "yes")
    with pytest.raises(KeyboardInterrupt):
        tw.tune(run, {"a": [1, 2, 3]}, outputs=y)
    assert not y.any()
    monkeypatch.setenv("INTERRUPT", "no")
    result = tw.tune(run, {"a": [1, 2, 3]}, outputs=y)
    assert (result.reused, result.failures) == (2, [])


def test_threads_may_call_at_once(rng):
    inputs = [rng.random((200 + i, 300)) for i in range(4)]
    right = []

    def work(a):
        right.extend(np.array_equal(tw.transpose(a, memory_limit="1MiB"), a.T) for _ in range(5))

    threads = [threading.Thread(target=work, args=[a]) for a in inputs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert right == [True] * 20
