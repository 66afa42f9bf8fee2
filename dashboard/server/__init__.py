"""What the server gives its visitors: the study, the token, uploads and readable files."""
