package cpu

import "strings"

// allows reports whether a value of GODEBUG leaves the named feature on. It is for
// the features that x/sys/cpu, which honours GODEBUG for its own, does not report.
func allows(godebug, feature string) bool {
	on := true
	for setting := range strings.SplitSeq(godebug, ",") {
		name, value, _ := strings.Cut(setting, "=")
		applies := name == "cpu.all" || name == "cpu."+feature
		isValid := value == "on" || value == "off"
		if applies && isValid {
			on = value == "on"
		}
	}
	return on
}
