package registry

import "github.com/bunnysim/bunnysim/internal/workload"

// Pull is the former name of workload.PullPolicy.
type Pull = workload.PullPolicy

// PullNever is the former name of workload.PullNever.
const PullNever = workload.PullNever
