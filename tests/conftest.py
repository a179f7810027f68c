import pytest
from hyperon import Environment, MeTTa
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _no_online_catalog(tmp_path_factory):
    """With hyperon's default configuration, a failed import would search the internet."""
    home = tmp_path_factory.mktemp("config")
    (home / "metta").mkdir()
    (home / "metta" / "environment.metta").touch()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(home))
        yield


@pytest.fixture
def metta(tmp_path):
    """A plain hyperon runner in an empty folder, with the extension imported."""
    runner = MeTTa(env_builder=Environment.custom_env(working_dir=str(tmp_path), config_dir=""))
    assert str(runner.run("!(import! &self pln_thrml_ext)")) == "[[()]]"
    return runner
