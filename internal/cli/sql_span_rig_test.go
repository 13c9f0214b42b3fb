//go:build rig

package cli

import (
	"testing"

	"github.com/daybook/daybook/test/testbed"
)

func TestSpansOnAthena(t *testing.T) {
	b := lateEvents(t, testbed.Athena)
	b.checkLateEventsAreFound()
	b.checkOtherDaysAreNotRead()
	checkCloudFront(t, testbed.Athena)
}

func TestSpansOfAnIcebergTableThatTheLocalEngineLoaded(t *testing.T) {
	b := lateEvents(t, testbed.LocalOnS3, "transactional: true")
	b.checkLateEventsAreFound()
	b.checkShapesOfQueries(b.Dataset.Config.AWS.Catalog)
}
