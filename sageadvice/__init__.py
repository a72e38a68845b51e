"""User studies of machine-learning explanations. Every command has its twin here."""

from importlib import import_module
from typing import TYPE_CHECKING

from sageadvice.shadowing import refuse_shadows

refuse_shadows()

# Loaded on first use, so that `--help` and the server never wait for pandas or scikit-learn.
_HOMES = {
    "InputError": "study.errors",
    "demo": "sageadvice.demonstrating",
    "init": "sageadvice.starting",
    "use_model": "sageadvice.starting",
    "check": "sageadvice.checking",
    "schema": "sageadvice.describing",
    "serve": "sageadvice.serving",
    "simulate": "sageadvice.simulating",
    "power": "sageadvice.planning",
    "pay": "sageadvice.paying",
    "reconcile": "sageadvice.reconciling",
    "erase": "sageadvice.erasing",
    "backup": "sageadvice.backups",
    "restore": "sageadvice.backups",
    "sign_in": "sageadvice.signing_in",
    "export": "sageadvice.exporting",
    "analyze": "sageadvice.analyzing",
    "cleaned": "sageadvice.analyzing",
    "explain": "sageadvice.explanations",
    "shapley_values": "sageadvice.explanations",
    "fidelity": "sageadvice.explanations",
    "expert_overlap": "sageadvice.explanations",
    "sample": "sageadvice.samples",
    "importance": "sageadvice.importances",
    "GeoTrust": "sageadvice.geometry",
    "audit": "sageadvice.audits",
    "anova": "sageadvice.statistics",
    "mixed": "sageadvice.statistics",
    "reliance": "sageadvice.statistics",
    "read_table": "study.tables",
    "invite": "sageadvice.inviting",
    "token": "sageadvice.inviting",
    "deployment": "sageadvice.deployments",
}
__all__ = sorted(_HOMES)

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'sageadvice' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

    def __dir__():
        return __all__
