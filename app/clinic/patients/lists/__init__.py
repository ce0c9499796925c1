"""Lists of patients in spreadsheets, as clinics really keep them."""
