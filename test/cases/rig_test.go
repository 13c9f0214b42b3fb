//go:build rig

package cases

import "github.com/daybook/daybook/test/testbed"

var newBed testbed.Maker = testbed.Athena
