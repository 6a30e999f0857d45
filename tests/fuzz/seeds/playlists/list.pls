[playlist]
File1=a.flac
Title1=Tides
Length1=12
NumberOfEntries=1
