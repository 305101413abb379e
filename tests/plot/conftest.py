import pytest
from matplotlib import pyplot as plt


@pytest.fixture(autouse=True)
def drawn():
    """Render whatever a test drew, since matplotlib only fails then."""
    plt.switch_backend("agg")
    yield
    for number in plt.get_fignums():
        plt.figure(number).canvas.draw()
    plt.close("all")
