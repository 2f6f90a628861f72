package step

// slim does nothing on macOS.
func slim() {}
