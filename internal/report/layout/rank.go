package layout

import "slices"

// rankNodes gives each node a column. It turns round any edge that closes a cycle, so that all lead to the right.
func rankNodes(count int, edges []Edge) (forward []Edge, rank []int) {
	order := dependencyOrder(count, edges)
	position := make([]int, count)
	for i, n := range order {
		position[n] = i
	}
	forward = make([]Edge, len(edges))
	next, inward := make([][]int, count), make([]int, count)
	for e, edge := range edges {
		if position[edge.From] > position[edge.To] {
			edge = Edge{edge.To, edge.From}
		}
		forward[e] = edge
		next[edge.From] = append(next[edge.From], edge.To)
		inward[edge.To]++
	}
	rank = make([]int, count)
	for _, n := range order {
		for _, to := range next[n] {
			rank[to] = max(rank[to], rank[n]+1)
		}
	}
	// A node moves up to its first user if that makes its edges shorter in all.
	for _, n := range slices.Backward(order) {
		if len(next[n]) > inward[n] {
			rank[n] = rank[slices.MinFunc(next[n], func(a, b int) int { return rank[a] - rank[b] })] - 1
		}
	}
	return forward, rank
}

// dependencyOrder puts each node before those that it leads to, as far as cycles allow.
func dependencyOrder(count int, edges []Edge) []int {
	next, entered := make([][]int, count), make([]bool, count)
	for _, edge := range edges {
		next[edge.From] = append(next[edge.From], edge.To)
		entered[edge.To] = true
	}
	order, seen := make([]int, 0, count), make([]bool, count)
	var visit func(n int)
	visit = func(n int) {
		if seen[n] {
			return
		}
		seen[n] = true
		for _, to := range next[n] {
			visit(to)
		}
		order = append(order, n)
	}
	for _, inCycle := range []bool{false, true} {
		for n := range count {
			if entered[n] == inCycle {
				visit(n)
			}
		}
	}
	slices.Reverse(order)
	return order
}
