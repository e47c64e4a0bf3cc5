import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from xnavdp.training.gqrm.perturbation import lengths, perturb, respace
from xnavdp.training.gqrm.recipe import Perturbation

PLAIN = torch.tensor([0.06, 0.08]).expand(20_000, 24, 2)  # 2.4 m long
AGNOSTIC = torch.tensor([0.05, 0.0]).expand(20_000, 24, 2)
NEVER = dict.fromkeys(Perturbation.model_fields, 0.0)


def ends(other=AGNOSTIC, **chances):
    torch.manual_seed(0)
    return perturb(PLAIN, other, Perturbation(**NEVER | chances)).sum(1)


def share(condition):
    return pytest.approx(condition.float().mean().item(), abs=0.012)


def span(values):
    return pytest.approx((values.min().item(), values.max().item()), abs=0.01)


def test_x_and_y_flip_independently():
    back, right = (ends(flip=0.25) < 0).T
    assert (share(back), share(right), share(back & right)) == (0.25, 0.25, 0.0625)


def test_mixing_adds_up_to_half_the_plain_length_along_the_agnostic_path():
    x, y = ends(mixing=0.5).T
    assert (span(x), span(y)) == ((1.44 - 1.2, 1.44 + 1.2), (1.92, 1.92))
    assert span(ends(-AGNOSTIC, agnostic=1.0)[:, 0]) == (1.2, 1.2), "turned to go the same way"


def test_straight_lines_and_stretches_have_the_papers_sizes():
    x, y = ends(straight=0.25).T
    assert (share(y == 0), span(x[y == 0])) == (0.25, (1.5, 3.5))
    factors = ends(stretch=0.25) / PLAIN[0].sum(0)
    assert span(factors) == (0.75, 1.25)
    assert abs(factors.T.corrcoef()[0, 1]) < 0.03


def test_a_fifth_of_the_candidates_stay_plain():
    assert share((ends(**Perturbation().model_dump()) == PLAIN.sum(1)).all(-1)) == 0.2


def test_respacing_keeps_the_curve_and_cuts_its_length():
    corner = torch.tensor([[0.5, 0.0], [1.5, 0.0], [0.0, 0.0], [0.0, 4.0]])
    torch.testing.assert_close(
        respace(corner, 4.0), torch.tensor([[1.0, 0], [1, 0], [0, 1], [0, 1]])
    )


@given(st.integers(0, 999), st.sampled_from([0.0, 0.01, 1.0]))
def test_any_candidate_is_finite_and_within_the_samplers_reach(seed, size):
    torch.manual_seed(seed)
    steps = respace(perturb(*size * torch.randn(2, 16, 24, 2), Perturbation()), 3.0)
    assert steps.norm(dim=-1).max() <= 0.1251
    assert lengths(steps).max() <= 3.001
