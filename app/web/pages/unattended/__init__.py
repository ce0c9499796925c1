"""The pages of people who have a link and no examiner: study participants and patients at home."""
