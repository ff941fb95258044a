"""What each service needs to stay inside the account, bounded and repeatable.

A module is named after moto's package, and is imported after that service's rules. Those with a leading
underscore are shared.
"""
