package provider

import "testing"

func TestTheMarkLeavesOtherPrivateStateAlone(t *testing.T) {
	const own = `{"heat":"e30="}`
	for _, private := range []string{"", own} {
		marked := withMark([]byte(private), true)
		if isMarked([]byte(private)) || !isMarked(marked) || string(withMark([]byte(private), false)) != private {
			t.Errorf("%q became %s", private, marked)
		}
	}
	if got := withMark(withMark([]byte(own), true), false); string(got) != own {
		t.Errorf("without its mark again it is %s", got)
	}
}
