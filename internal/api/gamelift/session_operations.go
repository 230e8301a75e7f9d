package gamelift

// sessionOperations are those about game servers, and what is played on them.
func (h *handlers) sessionOperations() map[target]operation {
	return map[target]operation{
		{gameLift, "ListCompute"}:     serve(h.listComputes),
		{gameLift, "DescribeCompute"}: serve(h.describeCompute),
	}
}
