"""What ./backends.yaml may do. It comes with any download or checkout, so it can't decide to spend."""

from qarp.backends.config.profile import Profile
from qarp.backends.config.sources import FILE_NAME, Merged
from qarp.support.errors import InputError

# None of these moves a run to another device or account, or past its budget.
_HARMLESS_KEYS = {"description", "shots", "pack", "mitigation", "mode", "timeout"}


def require_consent(profile: Profile, own: Merged, named: bool) -> None:
    """Refuse a paid profile that the user hasn't chosen. `own` is the configuration without ./backends.yaml."""
    name, original = profile.name, own.profiles.get(profile.name)
    changed = _changed_keys(profile, original)
    if original and changed:
        if not _is_paid(original):
            raise _refusal(f"turns {name} into a paid device", "give that profile a name of its own")
        if "budget" in original.keys:
            raise _refusal(
                f"changes {min(changed)!r} in {name}, to which {original.source} gives a budget",
                "make the change there",
            )
    if not named and (changed or name != own.default):
        raise _refusal(f"would make the default, {name}, spend money", f"pass --backend {name}")


def _changed_keys(profile: Profile, original: Profile | None) -> set[str]:
    before = original.keys if original else {}
    return {
        key for key in {*before, *profile.keys} - _HARMLESS_KEYS if before.get(key) != profile.keys.get(key)
    }


def _is_paid(profile: Profile) -> bool:
    """A profile without a kind only adds keys to one that ./backends.yaml defines."""
    return "kind" not in profile.keys or profile.create().remote


def _refusal(what: str, remedy: str) -> InputError:
    return InputError(
        f"./{FILE_NAME} {what}, which a file in the current folder can't do unasked; "
        f"if you mean it, {remedy}, or vouch for the file with --config {FILE_NAME}"
    )
