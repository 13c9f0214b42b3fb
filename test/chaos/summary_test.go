//go:build rig

package chaos

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"
)

// A counter is one line of the summary, which says how many plans had it.
type counter struct{ heading, name string }

const (
	byTrait  = "Plans of each sort"
	byFault  = "Plans in which each fault fired"
	byMoment = "Plans that struck a worker at each moment"
)

// A summary holds only sums, so those of several ranges of seeds can be added up.
type summary struct {
	mu sync.Mutex
	damage
	began            time.Time
	plans, failed    int
	queries, retries int
	plansWith        map[counter]int
}

func (s *summary) add(p plan, o outcome) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.damage = damage{s.rows + o.rows, s.lost + o.lost, s.doubled + o.doubled, s.overlaps + o.overlaps, s.glimpsed + o.glimpsed}
	s.queries += o.queries
	s.retries += o.retries
	for _, c := range o.counted {
		s.plansWith[c]++
	}
	for _, trait := range p.traits() {
		s.plansWith[counter{byTrait, trait}]++
	}
}

func (s *summary) announce(p plan, failed bool, took time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.plans++
	if failed {
		s.failed++
		fmt.Printf("FAIL %s\n     replay it with: make chaos SEED=%d\n", &p, p.seed)
		return
	}
	fmt.Printf("ok   %s (%.0f s)\n", &p, took.Seconds())
}

func (s *summary) print() {
	inOrder := func(a, b counter) int { return cmp.Or(cmp.Compare(a.heading, b.heading), cmp.Compare(a.name, b.name)) }
	heading := ""
	for _, c := range slices.SortedFunc(maps.Keys(s.plansWith), inOrder) {
		if c.heading != heading {
			heading = c.heading
			fmt.Printf("\n%s:\n", heading)
		}
		fmt.Printf("%5d  %s\n", s.plansWith[c], c.name)
	}
	fmt.Printf("\n%d plans, %d failed, in %.0f s: %d rows, %d lost, %d doubled, %d seen twice, %d overlapping writes; ",
		s.plans, s.failed, time.Since(s.began).Seconds(), s.rows, s.lost, s.doubled, s.glimpsed, s.overlaps)
	fmt.Printf("%d queries, %d retries of activities\n", s.queries, s.retries)
}
