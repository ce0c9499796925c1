"""What `towerpath demo` serves: simulated patients, a home programme and a study."""

from app.clinic.demo.clinic import ACCOUNT, DemoClinic

__all__ = ["ACCOUNT", "DemoClinic"]
