"""Linear layers in 8 bits, against the same in 32."""

from functools import partial
from math import inf

import pytest
import torch

from spacy_hucrf.model.hub import arithmetic
from spacy_hucrf.model.hub.arithmetic import BFLOAT16, FLOAT32, INT8, Linear8, use_bytes

CPU = torch.device("cpu")
pytestmark = pytest.mark.skipif(
    arithmetic._seconds(CPU, INT8) == inf, reason="this torch cannot multiply bytes"
)


@pytest.fixture
def x():
    """As in a transformer, one input is always huge."""
    torch.manual_seed(0)
    return torch.randn(2, 20, 256).index_add(2, torch.tensor([7]), torch.full((2, 20, 1), 60.0))


@pytest.mark.parametrize("bias", [True, False])
@torch.no_grad()
def test_bytes_give_nearly_the_same_in_any_batch_and_are_saved_as_the_original(x, bias):
    net = torch.nn.Sequential(torch.nn.Linear(256, 300, bias), torch.nn.Linear(300, 5))
    wanted, weights = net(x), net.state_dict()
    use_bytes(net, lambda: net(x)[0])
    assert list(map(type, net)) == [Linear8, torch.nn.Linear]
    assert 0 < (net(x) - wanted).std() < 0.05 * wanted.std((0, 1)).min()
    torch.testing.assert_close(net(x[1:, 3:4]), net(x)[1:, 3:4])
    torch.testing.assert_close(net.state_dict(), weights)


@torch.no_grad()
def test_a_model_that_rounding_would_spoil_is_left_alone(x):
    net, x = torch.nn.Sequential(torch.nn.Linear(256, 256)), x[0]
    net[0].weight[:, 7] = 100  # on a constant input. It leaves no bits for the other weights.
    x[:, 7] = 0
    wanted = net(x)
    use_bytes(net, partial(net, x))
    assert torch.equal(net(x), wanted)


@pytest.mark.parametrize(
    ("seconds", "wanted"), [((7, 0.5), INT8), ((0.3, 0.5), BFLOAT16), ((0.8, inf), FLOAT32)]
)
def test_only_a_clear_gain_is_taken(monkeypatch, seconds, wanted):
    times = dict(zip((FLOAT32, BFLOAT16, INT8), (1, *seconds), strict=True))
    monkeypatch.setattr(arithmetic, "_seconds", lambda _, dtype: times[dtype])
    assert arithmetic.fastest.__wrapped__(CPU, BFLOAT16, INT8) == wanted
