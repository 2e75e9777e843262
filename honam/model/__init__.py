"""The immutable model: predict, explain, mask, save and load. It knows nothing of SQL, HTTP or fitting."""
