package overview

import "github.com/foreman/foreman/ledger"

// countStranded gives each stopped ticket the number of tickets that cannot start before it goes on, directly or through others.
func countStranded(run *ledger.Run, items []Item) {
	followers := map[*ledger.Ticket][]*ledger.Ticket{}
	for _, t := range run.Tickets {
		if t.State != ledger.Pending {
			continue
		}
		for _, id := range t.After {
			before := run.Ticket(id)
			followers[before] = append(followers[before], t)
		}
	}
	countedFor := map[*ledger.Ticket]*Item{}
	for i := range items {
		it := &items[i]
		if it.Ticket == nil || it.Phase != Stopped {
			continue
		}
		for queue := []*ledger.Ticket{it.Ticket}; len(queue) > 0; queue = queue[1:] {
			for _, t := range followers[queue[0]] {
				if countedFor[t] != it {
					countedFor[t], queue = it, append(queue, t)
					it.Strands++
				}
			}
		}
	}
}
