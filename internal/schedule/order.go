package schedule

import (
	"cmp"
	"container/heap"
	"time"
)

// order knows which steps of one plan are ready. It is a heap of them.
type order struct {
	// waiting counts the needs that have not ended, and followers lists the steps that need each.
	waiting   []int32
	followers [][]int32
	isBlocked []bool
	// remaining is the longest time from a step's start to the end of all that follows it. It is nil if order alone counts.
	remaining []time.Duration
	ready     []int32
}

func newOrder(plan Plan, longestFirst bool) *order {
	n := plan.Len()
	o := &order{waiting: make([]int32, n), followers: make([][]int32, n), isBlocked: make([]bool, n)}
	for at := range int32(n) {
		for need := range plan.Needs(at) {
			o.waiting[at]++
			o.followers[need] = append(o.followers[need], at)
		}
		if o.waiting[at] == 0 {
			o.ready = append(o.ready, at)
		}
	}
	if longestFirst {
		o.weigh(plan)
	}
	heap.Init(o)
	return o
}

// weigh takes a step that has never run to be as long as the mean of those that have.
func (o *order) weigh(plan Plan) {
	total, known := time.Second, time.Duration(1)
	for at := range int32(plan.Len()) {
		if expected := plan.Expected(at); expected > 0 {
			total, known = total+expected, known+1
		}
	}
	o.remaining = make([]time.Duration, plan.Len())
	for at := int32(plan.Len()) - 1; at >= 0; at-- {
		for _, follower := range o.followers[at] {
			o.remaining[at] = max(o.remaining[at], o.remaining[follower])
		}
		if plan.HasWork(at) {
			o.remaining[at] += cmp.Or(plan.Expected(at), total/known)
		}
	}
}

func (o *order) release(at int32, blocks bool) {
	for _, follower := range o.followers[at] {
		o.isBlocked[follower] = o.isBlocked[follower] || blocks
		if o.waiting[follower]--; o.waiting[follower] == 0 {
			heap.Push(o, follower)
		}
	}
}

func (o *order) first() int32 { return o.ready[0] }

func (o *order) Len() int      { return len(o.ready) }
func (o *order) Swap(i, j int) { o.ready[i], o.ready[j] = o.ready[j], o.ready[i] }
func (o *order) Push(at any)   { o.ready = append(o.ready, at.(int32)) }

func (o *order) Pop() any {
	last := o.ready[len(o.ready)-1]
	o.ready = o.ready[:len(o.ready)-1]
	return last
}

func (o *order) Less(i, j int) bool {
	a, b := o.ready[i], o.ready[j]
	if o.remaining != nil && o.remaining[a] != o.remaining[b] {
		return o.remaining[a] > o.remaining[b]
	}
	return a < b
}
