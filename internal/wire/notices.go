package wire

import "strings"

// Limits of a Result's Notices.
const (
	MaxNotices     = 10
	MaxNoticeBytes = 2000
)

// FitNotices returns the notices within their limits, and says so where it cuts.
func FitNotices(notices []string) (fitted []string) {
	const cut = " [cut]"
	for i, text := range notices {
		if i == MaxNotices-1 && len(notices) > MaxNotices {
			return append(fitted, "The run's stderr has more notices.")
		}
		if len(text) > MaxNoticeBytes {
			text = strings.ToValidUTF8(text[:MaxNoticeBytes-len(cut)], "") + cut
		}
		fitted = append(fitted, text)
	}
	return fitted
}
