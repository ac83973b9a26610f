"""`rehue paint`: a Qt window over the engine, in which a colorist corrects a film shot by shot."""
