executable('application', 'application.c', event_header.process('application.json'), dependencies: emit)
