//go:build rig

package edit_test

import "github.com/daybook/daybook/test/testbed"

var newBed testbed.Maker = testbed.OnRig
