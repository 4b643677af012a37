package main

import (
	"fmt"
	"slices"
	"time"
)

// A scenario is a fleet, a crowd, and the most that a router may wait there, as shares of what nginx does.
type scenario struct {
	name string
	layout
	crowd
	mean, p95 float64
}

// vary makes a scenario out of the usual one.
func vary(name string, mean, p95 float64, change func(*scenario)) scenario {
	s := scenario{name, usualLayout(), usualCrowd(), mean, p95}
	change(&s)
	return s
}

func scenarios() []scenario {
	return []scenario{
		vary("usual", 1.0/5, 1.0/3, func(*scenario) {}),
		vary("costs-x4", 1.0/5, 1.0/3, func(s *scenario) { s.costs = s.times(4) }),
		vary("costs-x0.25", 1.0/5, 1.0/3, func(s *scenario) { s.costs = s.times(0.25) }),
		vary("1-machine", 1, 1, func(s *scenario) { s.machines = 1 }),
		vary("2-machines", 1, 1, func(s *scenario) { s.machines = 2 }),
		vary("16-machines", 1, 1, func(s *scenario) { s.machines = 16 }),
		vary("unequal", 1, 1, func(s *scenario) { s.slowdowns = []float64{4, 1, 2, 0.5} }),
		vary("one-dies", 1, 1, func(s *scenario) { s.diesAfter, s.retries = int64(s.agents*s.turns/2), 2 }),
	}
}

// A contest is what two routers waited in one scenario, seed by seed.
type contest struct {
	scenario
	nginx, ours []waits
}

func average(runs []waits) (sum waits) {
	for _, run := range runs {
		sum.mean += run.mean / time.Duration(len(runs))
		sum.p95 += run.p95 / time.Duration(len(runs))
	}
	return sum
}

func (c contest) ratios() (mean, p95 float64) {
	theirs, ours := average(c.nginx), average(c.ours)
	return float64(ours.mean) / float64(theirs.mean), float64(ours.p95) / float64(theirs.p95)
}

func (c contest) met() bool {
	mean, p95 := c.ratios()
	return mean <= c.mean && p95 <= c.p95
}

const contestHeader = "| Scenario | nginx mean, ms | Mean, ms | Ratio | Target | nginx p95, ms | p95, ms | Ratio | Target | Worst seed's ratio |\n" +
	"|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|"

// String is a row under contestHeader.
func (c contest) String() string {
	theirs, ours := average(c.nginx), average(c.ours)
	mean, p95 := c.ratios()
	var bySeed []float64
	for i := range c.ours {
		bySeed = append(bySeed, float64(c.ours[i].mean)/float64(c.nginx[i].mean))
	}
	return fmt.Sprintf("| %s | %d | %d | %.3f | %.2f | %d | %d | %.3f | %.2f | %.3f |", c.name,
		theirs.mean.Milliseconds(), ours.mean.Milliseconds(), mean, c.mean, theirs.p95.Milliseconds(), ours.p95.Milliseconds(), p95, c.p95, slices.Max(bySeed))
}
