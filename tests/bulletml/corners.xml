<?xml version="1.0" ?>
<!-- The rules that Debian's patterns do not reach, or barely do. -->
<bulletml type="vertical">
  <action label="top">
    <repeat><times>0</times><actionRef label="once"><param>$rand*40</param></actionRef></repeat>
    <wait>0.9</wait>
    <fire><direction type="sequence">7</direction><bulletRef label="steps"/></fire>
    <fire>
      <direction type="absolute">$rand*90</direction><speed>3</speed>
      <bullet>
        <direction type="sequence">-11</direction><speed type="sequence">-1</speed>
        <actionRef label="last"/>
        <action><changeSpeed><speed>0.5</speed><term>4</term></changeSpeed></action>
        <action><wait>3</wait><fire><bullet/></fire><wait>2</wait></action>
        <action><fire><speed type="sequence">1</speed><bullet/></fire><wait>$rank</wait></action>
      </bullet>
    </fire>
    <fireRef label="volley"><param>-(2-$rank)*-3</param></fireRef>
    <changeDirection><direction type="sequence">9</direction><term>50.7</term></changeDirection>
    <changeSpeed><speed type="sequence">0.01</speed><term>50</term></changeSpeed>
    <repeat><times>12</times><action>
      <fire><direction type="relative">0</direction><speed type="relative">1</speed><bullet/></fire>
      <wait>5</wait>
    </action></repeat>
    <vanish/>
    <fire><bullet/></fire>
  </action>
  <action label="top2">
    <fire><direction type="sequence">30</direction><speed type="sequence">5</speed><bullet/></fire>
    <wait>100</wait>
    <fire><bullet/></fire>
  </action>
  <action label="top3">
    <repeat><times>2</times><action>
      <fire><direction type="sequence">170</direction><bullet><action>
        <changeDirection><direction type="absolute">30</direction><term>1</term></changeDirection>
        <wait>1</wait>
        <repeat><times>2</times><action>
          <changeDirection><direction type="relative">180</direction><term>8</term></changeDirection>
          <changeSpeed><speed>2</speed><term>8</term></changeSpeed>
          <fire><speed type="sequence">1</speed><bullet/></fire>
          <wait>9</wait>
        </action></repeat>
      </action></bullet></fire>
    </action></repeat>
  </action>
  <action label="once"><fire><direction>$1+$2</direction><bullet/></fire></action>
  <action label="last">
    <changeDirection><direction type="absolute">10</direction><term>0</term></changeDirection>
    <wait>6</wait>
    <fire><direction type="relative">90</direction><bullet/></fire>
  </action>
  <fire label="volley"><speed>$1/2</speed><bulletRef label="steps"><param>$rand</param></bulletRef></fire>
  <bullet label="steps">
    <action>
      <accel><horizontal type="relative">$1</horizontal><vertical type="sequence">0.02</vertical><term>20</term></accel>
      <wait>10</wait>
      <accel><vertical type="relative">-1</vertical><term>30</term></accel>
      <changeDirection><direction>5</direction><term>40</term></changeDirection>
      <wait>15</wait>
      <changeDirection><direction type="relative">-70</direction><term>9</term></changeDirection>
    </action>
  </bullet>
</bulletml>
