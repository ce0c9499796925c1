"""Files with patient data or keys are closed to the other accounts of the computer."""

import sys
from contextlib import suppress
from pathlib import Path


def make_private(path: Path) -> None:
    """Let only this system account, and the computer's administrators, use the file or folder."""
    if sys.platform == "win32":
        _set_access_list(path)
    elif path.stat().st_mode & 0o077:
        path.chmod(0o700 if path.is_dir() else 0o600)


def create_private(file: Path) -> None:
    """Make the file, empty and private, unless it exists."""
    # A database must not be opened here, since closing it would drop this process's locks on it.
    if not file.exists():
        file.touch(mode=0o600)
        # A USB stick has no permissions to set. In the data folder, the folder's own hold.
        with suppress(PermissionError):
            make_private(file)


if sys.platform == "win32":

    def _set_access_list(path: Path) -> None:
        """Windows ignores a file's mode, and by default a file inherits its folder's readers."""
        import win32api
        import win32security as security

        token = security.OpenProcessToken(win32api.GetCurrentProcess(), security.TOKEN_QUERY)
        me = security.ConvertSidToStringSid(
            security.GetTokenInformation(token, security.TokenUser)[0]
        )
        # SY is the system and BA its administrators. OICI passes a right on to a folder's files.
        inherited = "OICI" if path.is_dir() else ""
        rights = "".join(f"(A;{inherited};FA;;;{who})" for who in (me, "SY", "BA"))
        descriptor = security.ConvertStringSecurityDescriptorToSecurityDescriptor(
            f"D:P{rights}", security.SDDL_REVISION_1
        )
        protected = (
            security.DACL_SECURITY_INFORMATION | security.PROTECTED_DACL_SECURITY_INFORMATION
        )
        try:
            if path.is_dir():  # Only this call also reaches the files that are there already.
                dacl = descriptor.GetSecurityDescriptorDacl()
                security.SetNamedSecurityInfo(
                    str(path), security.SE_FILE_OBJECT, protected, None, None, dacl, None
                )
            security.SetFileSecurity(str(path), security.DACL_SECURITY_INFORMATION, descriptor)
        except security.error as error:
            raise PermissionError(f"{path} cannot be made private: {error.strerror}") from error
