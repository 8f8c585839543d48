package heattest

import "testing"

func TestMemoryKeepsTheContract(t *testing.T) { Contract(t, &Memory{}) }
