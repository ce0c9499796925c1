"""Online studies. A study's participants are kept behind the same wall as another clinic's."""
