"""Starts a Ray cluster on this machine that reaches nothing but loopback."""

import contextlib
import os
import secrets
import site
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock


def _forget_token() -> None:
    """A process keeps the first token that it reads. Versions of Ray without tokens have nothing to forget."""
    with contextlib.suppress(ImportError):
        from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]

        AuthenticationTokenLoader.instance().reset_cache()


@contextlib.contextmanager
def local_cluster(num_cpus: int | None = None) -> Iterator[None]:
    import ray

    with tempfile.TemporaryDirectory(prefix="isitright-ray-") as home:
        # Unless its home holds this file, Ray asks the cloud providers' metadata addresses where it runs, even with
        # usage reports off. The user's own home is not ours to write to, so the cluster starts in another.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        own_home = str(Path.home())
        environment = {
            "HOME": home,
            "USERPROFILE": home,
            "PYTHONUSERBASE": site.getuserbase(),
            # Ray would write one to the home folder.
            "RAY_AUTH_TOKEN": secrets.token_hex(),
            "RAY_USAGE_STATS_ENABLED": "0",
            # Despite its name, this decides on every system whether Ray looks for an address that others can reach.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }
        # This process read that variable when it imported Ray.
        with mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False):
            _forget_token()
            try:
                with mock.patch.dict(os.environ, environment):
                    ray.init(
                        "local",
                        num_cpus=num_cpus,
                        # Ray asks a metadata address about any TPU that it finds.
                        resources={"TPU": 0},
                        include_dashboard=False,
                        runtime_env={"env_vars": {"HOME": own_home, "USERPROFILE": own_home}},
                    )
                yield
            finally:
                ray.shutdown()
                _forget_token()
