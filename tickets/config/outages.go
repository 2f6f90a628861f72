package config

// Outages says what work does when a provider is down, or at a limit with no known end.
type Outages string

// The settings for outages. The empty one waits.
const (
	outagesWait Outages = "wait"
	OutagesStop Outages = "stop"
)

var outages = []Outages{outagesWait, OutagesStop}
