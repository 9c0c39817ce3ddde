"""What all visitors share: settings, jobs, loaded models and start-up. Nothing here draws."""
