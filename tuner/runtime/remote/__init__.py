"""Using a cluster that `ray up` started, from the checkout that started it."""
