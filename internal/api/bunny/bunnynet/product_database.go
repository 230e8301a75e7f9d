package bunnynet

import "github.com/bunnysim/bunnysim/internal/api"

func databaseProduct() product {
	return product{

		mount: func(s *site) (api.Hooks, error) {
			_ = s
			return api.Hooks{}, nil
		},
	}
}
