//go:build !race

package deploymenttest

// KillStep is how many writes later each kill of a sweep comes than the one before.
const KillStep = 1
